cmake_minimum_required(VERSION 3.18)
project(sprouts LANGUAGES CXX)

option(SPROUTS_NATIVE "Tune for this machine's processor; the result may not run on others" OFF)
option(SPROUTS_WERROR "Treat warnings as errors" OFF)
option(SPROUTS_UNITY "Compile the core as one translation unit" ON)
set(SPROUTS_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# A wrong rewrite rule would give wrong values, so only files that the checker has proved are built in. A file's name
# says which play it was proved for, so the name must match too.
file(GLOB rule_files solver_core/data/*.rules)
file(STRINGS solver_core/data/proved.sha256 proved)
foreach(path IN LISTS rule_files)
  file(SHA256 ${path} one)
  get_filename_component(name ${path} NAME)
  if(NOT "${one}  ${name}" IN_LIST proved)
    message(FATAL_ERROR "${path} has changed: prove its rules with scripts/train/prove_rules.py")
  endif()
endforeach()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Threads REQUIRED)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED)

function(sprouts_options target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                         -ffp-contract=off  # so that every processor rounds proof numbers alike
                         -fno-math-errno -fno-trapping-math  # so that training's loops can use vectors
                         $<$<BOOL:${SPROUTS_WERROR}>:-Werror> $<$<BOOL:${SPROUTS_NATIVE}>:-march=native>)
  target_include_directories(${target} PRIVATE solver_core)
  if(SPROUTS_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${SPROUTS_SANITIZE} -fno-sanitize-recover=all -g1 -O1
                           -D_GLIBCXX_ASSERTIONS -UNDEBUG)
    target_link_options(${target} PRIVATE -fsanitize=${SPROUTS_SANITIZE})
  endif()
  target_link_libraries(${target} PRIVATE Threads::Threads)
endfunction()

# The package's top level holds only its version, which pyproject.toml gives.
file(CONFIGURE OUTPUT __init__.py CONTENT "__version__ = \"${SKBUILD_PROJECT_VERSION_FULL}\"\n")
install(FILES ${CMAKE_BINARY_DIR}/__init__.py DESTINATION sprouts)

# The core is every folder of solver_core but these three, so a new one needs no mention here.
file(GLOB_RECURSE core_files CONFIGURE_DEPENDS solver_core/*.cpp solver_core/*.hpp solver_core/*.rules)
list(FILTER core_files EXCLUDE REGEX "/solver_core/(checker|prover|certifier)/")
set(core_sources ${core_files})
list(FILTER core_sources INCLUDE REGEX "\\.cpp$")
list(FILTER core_sources EXCLUDE REGEX "/solver_core/bindings/")
file(GLOB binding_sources CONFIGURE_DEPENDS solver_core/bindings/*.cpp)

set_source_files_properties(solver_core/game/moves/embedded.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            OBJECT_DEPENDS "${rule_files}" COMPILE_OPTIONS "-Wa,-I${CMAKE_SOURCE_DIR}/solver_core/data")

# Workers compare this digest, so that none with other code or rules joins a run.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${core_files})
foreach(path IN LISTS core_files)
  file(SHA256 ${path} one)
  string(SHA256 digest "${digest}${one}")
endforeach()
string(SUBSTRING ${digest} 0 16 digest)
file(CONFIGURE OUTPUT digest.cpp CONTENT "extern const char* const kSourceDigest = \"${digest}\";\n")

# A library is one translation unit, which builds faster and inlines across files.
function(sprouts_library target)
  add_library(${target} STATIC ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SPROUTS_UNITY} UNITY_BUILD_BATCH_SIZE 0
                        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  sprouts_options(${target})
endfunction()

sprouts_library(core ${core_sources})
nanobind_add_module(_core NOSTRIP NB_SUPPRESS_WARNINGS ${binding_sources} ${CMAKE_BINARY_DIR}/digest.cpp)
set_target_properties(_core PROPERTIES UNITY_BUILD ${SPROUTS_UNITY})
set_source_files_properties(${CMAKE_BINARY_DIR}/digest.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
sprouts_options(_core)
target_link_libraries(_core PRIVATE core)
install(TARGETS _core LIBRARY DESTINATION sprouts/solver_core)

if(SPROUTS_SANITIZE STREQUAL thread)
  add_executable(threaded_search tests/solver_core/threaded_search.cpp)
  sprouts_options(threaded_search)
  target_link_libraries(threaded_search PRIVATE core)
endif()

# The proof checker has no source in common with the core. The other two use the checker, never the reverse.
foreach(part checker prover certifier)
  file(GLOB_RECURSE ${part}_sources CONFIGURE_DEPENDS solver_core/${part}/*.cpp)
  list(FILTER ${part}_sources EXCLUDE REGEX "/module\\.cpp$")
  sprouts_library(${part} ${${part}_sources})
  nanobind_add_module(_${part} NOSTRIP NB_SUPPRESS_WARNINGS solver_core/${part}/module.cpp)
  sprouts_options(_${part})
  target_link_libraries(_${part} PRIVATE ${part})
  install(TARGETS _${part} LIBRARY DESTINATION sprouts/solver_core)
endforeach()
target_link_libraries(prover PRIVATE checker core)
target_link_libraries(certifier PRIVATE checker)

# The type stubs are written by importing the modules, so those are first laid out as they install. -S keeps an earlier
# editable install from hiding that layout.
set(modules _core _checker _prover _certifier)
set(layout ${CMAKE_BINARY_DIR}/stubs/sprouts/solver_core)
list(TRANSFORM modules REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE module_files)
list(TRANSFORM modules REPLACE ".+" "--module=sprouts.solver_core.\\0" OUTPUT_VARIABLE module_options)
list(TRANSFORM modules REPLACE ".+" "${layout}/\\0.pyi" OUTPUT_VARIABLE stubs)
set(records ${CMAKE_SOURCE_DIR}/solver_core/records.py)
file(MAKE_DIRECTORY ${layout})
file(TOUCH ${layout}/../__init__.py)
add_custom_command(OUTPUT ${stubs} DEPENDS ${modules} ${records} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E copy ${module_files} ${records} ${layout}
                   COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${CMAKE_BINARY_DIR}/stubs:${nanobind_ROOT}/../..
                           ${Python_EXECUTABLE} -S -m nanobind.stubgen --quiet ${module_options})
add_custom_target(stubs ALL DEPENDS ${stubs})
install(FILES ${stubs} DESTINATION sprouts/solver_core)

# Users build the small checker by themselves. This target is for CI, whose warnings and sanitizers so cover it.
add_executable(check_certificate EXCLUDE_FROM_ALL scripts/check_certificate.cpp)
sprouts_options(check_certificate)

# Plain libraries for the cluster package. Other programs load one of them, so they are never sanitized.
file(GLOB_RECURSE cluster_sources CONFIGURE_DEPENDS cluster/*.cpp)
foreach(path IN LISTS cluster_sources)
  get_filename_component(name ${path} NAME_WE)
  add_library(${name} MODULE ${path})
  set_target_properties(${name} PROPERTIES PREFIX _)
  target_compile_options(${name} PRIVATE -Wall -Wextra $<$<BOOL:${SPROUTS_WERROR}>:-Werror>)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  install(TARGETS ${name} LIBRARY DESTINATION sprouts/cluster/common)
endforeach()
