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

lockstep_test(props_test
  SOURCES
    generate/generator_test.cpp
    generate/shrink_test.cpp
    program/npy_test.cpp
    program/reader_test.cpp
    program/view_text_test.cpp
    program/writer_test.cpp
    reference/conflicts_test.cpp
    reference/interpreter_test.cpp
    reference/selection_test.cpp
  LIBRARIES lockstep::props)
