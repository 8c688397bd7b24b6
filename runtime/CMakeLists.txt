# For add_subdirectory and FetchContent. It builds nothing: it defines fwprof_add_runtime.
include("${CMAKE_CURRENT_LIST_DIR}/fwprof-config.cmake")
