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
  schema http_client "${shim_library}" Threads::Threads ${CMAKE_DL_LIBS})
ablate_target(model_files tokenizer)
add_dependencies(model_files tokenizer_shim)

# The only code that needs more than baseline x86-64, once for each width of
# vector. The definitions choose libtorch's vector type.
foreach(set AVX2 AVX512)
  ablate_library(kernels_${set} kernels torch)
  target_compile_options(kernels_${set} PRIVATE -mavx2 -mfma -mf16c)
  target_compile_definitions(kernels_${set} PRIVATE CPU_CAPABILITY=${set} CPU_CAPABILITY_${set})
endforeach()
target_compile_options(kernels_AVX512 PRIVATE -mavx512f -mavx512bw -mavx512dq -mavx512vl)

# Without OpenMP, libtorch's parallel_for runs on one thread.
find_package(OpenMP REQUIRED COMPONENTS CXX)
ablate_library(layers layers model_files kernels_AVX2 kernels_AVX512)
ablate_target(layers ops)
ablate_embed(layers ablate gpu_kernel_files kernels/gpu.h)
target_link_libraries(layers PRIVATE OpenMP::OpenMP_CXX)
# That target has no library if the compiler's path has a space.
target_link_options(layers INTERFACE "SHELL:${OpenMP_CXX_FLAGS}")

# A runner that is built by itself for a GPU has no use for it. Older versions
# may not multiply fp32 by 16-bit weights.
find_package(dnnl 3.13 QUIET GLOBAL)
if(dnnl_FOUND)
  target_link_libraries(layers PRIVATE DNNL::dnnl)
  target_compile_definitions(layers PRIVATE ABLATE_ONEDNN)
  # It must load first. libtorch exports the set-up of its own copy's sgemm,
  # which would leave this one on a reference loop that is eight times slower.
  target_link_options(layers INTERFACE
    "LINKER:--push-state,--no-as-needed" "$<TARGET_FILE:DNNL::dnnl>" "LINKER:--pop-state")
endif()

ablate_library(model_zoo weights layers)
foreach(folder adapters blocks decoding families heads tuning)
  ablate_target(model_zoo ${folder})
endforeach()
