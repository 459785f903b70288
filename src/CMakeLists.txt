# A module is the sources of one folder, and the libraries that it may use. A folder's own module.cmake
# can add to its target.
function(untwin_module name)
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
    add_library(untwin_${name} OBJECT ${sources})
    untwin_configure(untwin_${name})
    set_target_properties(untwin_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    # Optimised also inside a project that has chosen no build type.
    target_compile_options(untwin_${name} PRIVATE -fno-semantic-interposition $<$<CONFIG:>:-O3>)
    target_include_directories(untwin_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(untwin_${name} PRIVATE fmt::fmt ${ARGN})
    include(${CMAKE_CURRENT_SOURCE_DIR}/${name}/module.cmake OPTIONAL)
    target_sources(untwin PRIVATE $<TARGET_OBJECTS:untwin_${name}>)
    target_link_libraries(untwin PRIVATE ${ARGN})
endfunction()

add_library(untwin STATIC)
add_library(untwin::untwin ALIAS untwin)
untwin_configure(untwin)
target_include_directories(untwin PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(untwin PUBLIC MPI::MPI_CXX PRIVATE fmt::fmt)

untwin_module(core OpenMP::OpenMP_CXX)
untwin_module(matrix PkgConfig::untwin_highway)
untwin_module(stats Boost::headers)
untwin_module(comm MPI::MPI_CXX)
untwin_module(shard)
untwin_module(io HDF5::HDF5 Boost::headers PkgConfig::untwin_codecs PkgConfig::untwin_highway
    nlohmann_json::nlohmann_json)
untwin_module(linalg Eigen3::Eigen PkgConfig::untwin_highway)
untwin_module(graph PkgConfig::untwin_igraph PkgConfig::untwin_highway)
untwin_module(cluster)
untwin_module(decon)
untwin_module(score PkgConfig::untwin_highway)
untwin_module(intermediacy)
untwin_module(simulate)
untwin_module(compare)
untwin_module(pipeline nlohmann_json::nlohmann_json)
untwin_module(library MPI::MPI_CXX)
untwin_module(report Boost::headers nlohmann_json::nlohmann_json)

# Without this, GCC copies the table of Highway 1.0's Compress to the stack at each use, on processors without AVX-512.
set_source_files_properties(io/tile_scanner.cpp score/synthetic.cpp PROPERTIES COMPILE_OPTIONS -fmerge-all-constants)
target_compile_definitions(untwin_core PRIVATE UNTWIN_VERSION="${PROJECT_VERSION}")

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(untwin_program ${cli_sources})
untwin_configure(untwin_program)
set_target_properties(untwin_program PROPERTIES OUTPUT_NAME untwin RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(untwin_program PRIVATE untwin fmt::fmt Boost::program_options nlohmann_json::nlohmann_json)
if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(untwin_program PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
