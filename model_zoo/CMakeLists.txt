include("${PROJECT_SOURCE_DIR}/cmake/Torch.cmake")
find_program(CARGO cargo REQUIRED)

set(shim "${CMAKE_CURRENT_SOURCE_DIR}/tokenizer/shim")
set(shim_library "${PROJECT_BINARY_DIR}/cargo/release/libablate_tokenizer_shim.a")
add_custom_command(OUTPUT "${shim_library}"
  COMMAND "${CARGO}" build --release --locked --quiet
    --manifest-path "${shim}/Cargo.toml"
    --target-dir "${PROJECT_BINARY_DIR}/cargo"
  COMMAND "${CMAKE_COMMAND}" -E touch "${shim_library}"
  DEPENDS "${shim}/Cargo.toml" "${shim}/Cargo.lock" "${shim}/src/lib.rs"
  COMMENT "Building the tokenizer library"
  VERBATIM)
add_custom_target(tokenizer_shim DEPENDS "${shim_library}")

# What needs no libtorch.
ablate_library(model_files hub
  web "${shim_library}" Threads::Threads ${CMAKE_DL_LIBS})
ablate_target(model_files tokenizer)
add_dependencies(model_files tokenizer_shim)

# The only code that needs AVX2; it is called where the processor has it. The
# definitions choose libtorch's vector type.
ablate_library(kernels kernels torch)
target_compile_options(kernels PRIVATE -mavx2 -mfma -mf16c)
target_compile_definitions(kernels PRIVATE CPU_CAPABILITY=AVX2 CPU_CAPABILITY_AVX2)

# Without OpenMP, libtorch's parallel_for runs on one thread.
find_package(OpenMP REQUIRED COMPONENTS CXX)
ablate_library(layers layers model_files kernels)
target_link_libraries(layers PRIVATE OpenMP::OpenMP_CXX)

ablate_library(model_zoo weights layers)
foreach(folder adapters decoding families tuning)
  ablate_target(model_zoo ${folder})
endforeach()
