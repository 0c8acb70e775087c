#include <dlfcn.h>

#ifdef LIBRARY
__attribute__((constructor)) static void start(void) {
#pragma omp parallel num_threads(2)
  {
#pragma omp barrier
  }
}
#else
int main(int count, char** arguments) {
  void* library = count == 2 ? dlopen(arguments[1], RTLD_NOW) : 0;
  return library == 0 || dlclose(library) != 0;
}
#endif
