# A project of its own, since it needs clang; tools/fuzz builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(untwin_fuzz LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)
set(root ${PROJECT_SOURCE_DIR}/../..)
include(${root}/src/dependencies.cmake)

add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
    -D_GLIBCXX_ASSERTIONS)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/base/*.cpp ${root}/src/numeric/cells/*.cpp
    ${root}/src/data/*.cpp ${root}/src/io/*.cpp)
list(FILTER sources EXCLUDE REGEX "(version|session|mpi_ranks|write[a-z_0-9]*|cell_feed)\\.cpp$")
add_library(readers STATIC ${sources})
target_include_directories(readers PUBLIC ${root}/include ${root}/src ${root}/tests)
target_link_libraries(readers PUBLIC fmt::fmt MPI::MPI_CXX OpenMP::OpenMP_CXX HDF5::HDF5 Boost::headers
    LibArchive::LibArchive PkgConfig::untwin_codecs PkgConfig::untwin_highway nlohmann_json::nlohmann_json)

foreach(target table dense_text long_text matrix_market archive)
    add_executable(${target} entry.cpp)
    target_compile_definitions(${target} PRIVATE FUZZ_TARGET=${target})
    target_link_libraries(${target} PRIVATE readers -fsanitize=fuzzer,address,undefined)
endforeach()
