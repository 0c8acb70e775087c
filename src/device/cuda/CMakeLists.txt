heddle_add_compiler(cuda-compile compiler.cpp)
