add_subdirectory(text)
add_subdirectory(scenes)
add_subdirectory(parity)
add_subdirectory(cli)
