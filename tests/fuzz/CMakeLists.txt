include("${PROJECT_SOURCE_DIR}/cmake/Torch.cmake")

# Only the readers of checkpoints, since all of model_zoo is slow to build with sanitizers.
ablate_library(fuzzed_parsers parsers corpora test_support torch)
foreach(name mapped_file pickle pytorch_file safetensors)
  target_sources(fuzzed_parsers PRIVATE "${PROJECT_SOURCE_DIR}/model_zoo/weights/${name}.cpp")
endforeach()
target_compile_options(fuzzed_parsers PRIVATE -O1)
ablate_tests(fuzz_tests . fuzzed_parsers)

# tests/fuzz/run builds this one, with Clang.
add_executable(fuzzer EXCLUDE_FROM_ALL)
ablate_target(fuzzer fuzzer)
target_link_libraries(fuzzer PRIVATE fuzzed_parsers)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
