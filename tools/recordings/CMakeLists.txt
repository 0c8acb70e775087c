# What is not in a loop over memory only has to compile quickly.
set(cold conclude.cpp diff.cpp excerpt.cpp inspect.cpp json.cpp main.cpp rebuilt_image.cpp replay.cpp replay_device.cpp
  request.cpp stage.cpp text.cpp twins.cpp ../heddle/draft.cpp ../heddle/program.cpp ../audit/elf_object.cpp)
set_source_files_properties(${cold} PROPERTIES COMPILE_OPTIONS -O1)

add_executable(heddle_recordings ${cold} compare.cpp relocation.cpp variables.cpp)
set_target_properties(heddle_recordings PROPERTIES OUTPUT_NAME recordings RUNTIME_OUTPUT_DIRECTORY "${HEDDLE_MODULE_DIR}")
target_include_directories(heddle_recordings PRIVATE "${PROJECT_SOURCE_DIR}/tools")
target_link_libraries(heddle_recordings PRIVATE heddle_recording heddle_isolated fmt::fmt-header-only nlohmann_json::nlohmann_json)
target_link_options(heddle_recordings PRIVATE LINKER:--as-needed)
add_dependencies(heddle_recordings heddle_record heddle_library)
