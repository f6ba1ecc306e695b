# Writes NAME.c, which defines `const char NAME[]` as the text of FILES and a NUL.
set(bytes "")
foreach(path ${FILES})
  file(READ ${path} hex HEX)
  string(APPEND bytes ${hex})
endforeach()
string(REGEX REPLACE "(................................................)" "\\1\n" bytes "${bytes}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," bytes "${bytes}")
file(WRITE ${NAME}.c "const char ${NAME}[] = {\n${bytes}0};\n")
