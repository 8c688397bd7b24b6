# For find_package(fwprof): the runtime's sources, and the function that adds them to a target.
include("${CMAKE_CURRENT_LIST_DIR}/../runtime/CMakeLists.txt")
