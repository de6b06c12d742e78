# cmake -DOUTPUT=FILE -P embed.cmake: writes the definition of web_files.h.
function(literal_of variable)
  set(text "")
  foreach(name ${ARGN})
    file(READ ${CMAKE_CURRENT_LIST_DIR}/web/${name} contents)
    string(APPEND text "R\"web_file(${contents})web_file\"\n")
  endforeach()
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

literal_of(body body.html)
literal_of(style page.css)
literal_of(script
  model.js widgets.js surface.js layout.js graph.js timeline.js details.js summary.js main.js)
file(WRITE ${OUTPUT} "#include \"conformance/report/web_files.h\"
lockstep::conformance::WebFiles lockstep::conformance::web_files() {
  return {${body}, ${style}, ${script}};
}
")
