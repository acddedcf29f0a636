# Writes the text of INPUT to OUTPUT as a C string called NAME.
file(READ "${INPUT}" hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
file(WRITE "${OUTPUT}" "#pragma once\nstatic const char ${NAME}[] = \"${escaped}\";\n")
