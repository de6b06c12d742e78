add_subdirectory(scenes)
