find_package(nlohmann_json REQUIRED)

lockstep_library(props
  SOURCES
    generate/choices.cpp
    generate/draft.cpp
    generate/edit.cpp
    generate/generator.cpp
    generate/mistakes.cpp
    generate/patterns.cpp
    generate/shrink.cpp
    generate/task_mistakes.cpp
    generate/tasks.cpp
    generate/values.cpp
    generate/views.cpp
    program/file.cpp
    program/json.cpp
    program/npy.cpp
    program/program.cpp
    program/reader.cpp
    program/tensor_reader.cpp
    program/view_text.cpp
    program/writer.cpp
    reference/conflicts.cpp
    reference/interpreter.cpp
    reference/kernel_checks.cpp
    reference/kernels.cpp
    reference/selection.cpp
  PUBLIC lockstep::runtime
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
