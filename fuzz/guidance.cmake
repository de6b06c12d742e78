# What libFuzzer is told of. Every folder has the sanitizers, whatever it says here.

# lockstep_fuzz_flag(FLAG TARGET folders...): for the files that the folders are compiled as.
function(lockstep_fuzz_flag flag target)
  get_target_property(directory ${target} BINARY_DIR)
  foreach(folder IN LISTS ARGN)
    set_property(SOURCE ${directory}/CMakeFiles/${target}.dir/Unity/unity_${folder}_cxx.cxx
      TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS ${flag})
  endforeach()
endfunction()

# A new path through a generator, a model or an oracle is no new path through the runtime, and
# libFuzzer looks at every counter after every input.
set(no_coverage -fno-sanitize=fuzzer-no-link)
lockstep_fuzz_flag(${no_coverage} lockstep_props generate oracles reference run search)
lockstep_fuzz_flag(${no_coverage} lockstep_fuzz packet program slot support)

# libFuzzer copies the operands of comparisons into inputs, at the price of a call for each. That
# helps only in code that compares the input's own words.
set(no_operands -fno-sanitize-coverage=trace-cmp)
lockstep_fuzz_flag(${no_operands} lockstep_runtime
  base builtin device execute graph infer ring schedule stream worker)
lockstep_fuzz_flag(${no_operands} lockstep_fuzz launch)
