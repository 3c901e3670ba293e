find_path(STB_INCLUDE_DIR stb_truetype.h PATH_SUFFIXES stb REQUIRED)
find_file(SPLATKILN_FONT DejaVuSans.ttf PATHS /usr/share/fonts
          PATH_SUFFIXES truetype/dejavu dejavu-sans-fonts TTF fonts REQUIRED)

splatkiln_add_layer(splatkiln_preview
  canvas.cpp comparison_sheet.cpp outlook.cpp overlays.cpp person.cpp preview.cpp splat_view.cpp
  visitor_view.cpp)
target_link_libraries(splatkiln_preview PUBLIC splatkiln_analysis splatkiln_collision splatkiln_render)
target_include_directories(splatkiln_preview SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_compile_definitions(splatkiln_preview PRIVATE FONT_FILE="${SPLATKILN_FONT}")
