file(GLOB_RECURSE assets CONFIGURE_DEPENDS *.html *.css *.js)
add_custom_command(OUTPUT html_page.c
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/html_page.c"
        -P "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake"
    DEPENDS ${assets} embed.cmake
    COMMENT "Embedding the HTML view"
    VERBATIM)

add_library(fwprof_html_page OBJECT html_page.c)
target_include_directories(fwprof_html_page PRIVATE "${PROJECT_SOURCE_DIR}/host")
target_sources(fwprof_host PRIVATE $<TARGET_OBJECTS:fwprof_html_page>)
