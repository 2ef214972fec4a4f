cmake_minimum_required(VERSION 4.4)
project(fastcensreg LANGUAGES CXX)

set(FASTCENSREG_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(FASTCENSREG_WERROR "Treat compiler warnings as errors" OFF)
option(FASTCENSREG_TESTS "Build the tests of the core, as fastcensreg_tests" OFF)
option(FASTCENSREG_UNITY "Compile each directory as one file: quicker from clean, slower to edit" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(MSVC OR (WIN32 AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"))
  # The kernels use vector extensions, and GCC misaligns them on Windows (its bug 54412).
  message(FATAL_ERROR "On Windows, build with Clang: set CXX=clang++ and CMAKE_GENERATOR=Ninja.")
endif()

# .ci/wheels cross-compiles with the build machine's interpreter, which CMP0190 would reject.
cmake_policy(SET CMP0190 OLD)
find_package(Python 3.15 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3.1 CONFIG REQUIRED)
find_package(Threads REQUIRED)

# PATHS is searched last, so a conda or system Eigen wins over the copy from PyPI.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import sys; print(*(p + '/cmeel.prefix' for p in sys.path), sep=';')"
  OUTPUT_VARIABLE pypi_prefixes OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(Eigen3 3.4...<6 CONFIG REQUIRED HINTS $ENV{CONDA_PREFIX} PATHS ${pypi_prefixes})
message(STATUS "Eigen ${Eigen3_VERSION}: ${Eigen3_DIR}")

include_directories(cpp)
add_compile_options(-Wall -Wextra -fopenmp-simd -fno-math-errno -fno-trapping-math)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # Loops over rows join flags with & and |, so that they don't branch.
  add_compile_options(-Wno-bitwise-instead-of-logical -Wno-bitwise-conditional-parentheses)
endif()
if(FASTCENSREG_WERROR)
  add_compile_options(-Werror)
endif()
if(FASTCENSREG_SANITIZE)
  add_compile_options(-fsanitize=${FASTCENSREG_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${FASTCENSREG_SANITIZE})
endif()

# Adds every source file below the given directories, with one unity group for each directory.
function(add_source_directories target)
  foreach(directory IN LISTS ARGN)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/*.cpp)
    target_sources(${target} PRIVATE ${sources})
    cmake_path(GET directory FILENAME group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${FASTCENSREG_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

add_library(core STATIC cpp/simd/dispatch.cpp cpp/simd/extended_double.cpp)
add_source_directories(core
  cpp/runtime
  cpp/design
  cpp/linalg
  cpp/survival
  cpp/data_checks
  cpp/loss
  cpp/penalty
  cpp/solver
  cpp/path
  cpp/selection
  cpp/prediction
  cpp/inference
  cpp/models/elastic_net
  cpp/models/cox
  cpp/models/buckley_james)
target_link_libraries(core PUBLIC Eigen3::Eigen Threads::Threads)
# Eigen's arrays then start on a cache line, as the kernels' rows of lanes must.
target_compile_definitions(core PUBLIC EIGEN_MAX_ALIGN_BYTES=64 EIGEN_MAX_STATIC_ALIGN_BYTES=16)

target_precompile_headers(core PRIVATE <Eigen/Core> <algorithm> <functional> <map> <memory> <mutex> <optional> <span>)

# Only the kernels are built for each CPU.
function(add_kernels instruction_set)
  add_library(kernels_${instruction_set} OBJECT cpp/simd/kernels.cpp)
  target_compile_definitions(kernels_${instruction_set} PRIVATE FASTCENSREG_BUILD=${instruction_set} FASTCENSREG_BUILD_NAME="${instruction_set}")
  target_compile_options(kernels_${instruction_set} PRIVATE -ffp-contract=fast ${ARGN})
  target_sources(core PRIVATE $<TARGET_OBJECTS:kernels_${instruction_set}>)
endfunction()
add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(avx2 -mavx2 -mfma)
  add_kernels(avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mprefer-vector-width=512)
  target_compile_definitions(core PRIVATE FASTCENSREG_X86)
endif()

pybind11_add_module(_core NO_EXTRAS OPT_SIZE)
add_source_directories(_core cpp/bindings)
target_link_libraries(_core PRIVATE core)
install(TARGETS _core LIBRARY DESTINATION fastcensreg/_native)

# A wheel must carry the notices of what is compiled into it.
if(SKBUILD_METADATA_DIR)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "from importlib.metadata import files; print(next(f.locate().as_posix() for f in files('pybind11') if f.name == 'LICENSE'))"
    OUTPUT_VARIABLE pybind11_licence OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  install(FILES "${pybind11_licence}" DESTINATION "${SKBUILD_METADATA_DIR}/licenses/pybind11")
endif()

if(FASTCENSREG_TESTS)
  add_subdirectory(tests/cpp)
endif()
