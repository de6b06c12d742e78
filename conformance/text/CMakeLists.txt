lockstep_library(text SOURCES json_text.cpp PUBLIC lockstep::props)
