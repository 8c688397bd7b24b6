# Puts the scripts and style sheets that page.html names into it, and writes the result to OUTPUT
# as the two C arrays of view/html/page.h.
cmake_minimum_required(VERSION 3.20)

file(READ "${CMAKE_CURRENT_LIST_DIR}/page.html" page)

function(inline pattern tag)
    while(page MATCHES "${pattern}")
        file(READ "${CMAKE_CURRENT_LIST_DIR}/${CMAKE_MATCH_1}" content)
        string(REPLACE "${CMAKE_MATCH_0}" "<${tag}>\n${content}</${tag}>" page "${page}")
    endwhile()
    set(page "${page}" PARENT_SCOPE)
endfunction()

# An array, because C compilers need not take a string this long.
function(append_array name text)
    string(HEX "${text}" digits)
    string(REGEX REPLACE ".." "0x\\0," bytes "${digits}")
    file(APPEND "${OUTPUT}" "const unsigned char ${name}[] = {${bytes}0};\n")
endfunction()

inline("<link rel=\"stylesheet\" href=\"([a-z/]+\\.css)\">" style)
inline("<script src=\"([a-z/]+\\.js)\"></script>" script)
string(REGEX MATCH "^(.*)@PROFILE@(.*)$" page "${page}")
set(start "${CMAKE_MATCH_1}")
set(end "${CMAKE_MATCH_2}")

file(WRITE "${OUTPUT}" "#include \"view/html/page.h\"\n")
append_array(html_page_start "${start}")
append_array(html_page_end "${end}")
