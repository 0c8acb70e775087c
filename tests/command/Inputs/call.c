// A program whose OpenMP code is all in the libraries that it is linked with.
void report(void);

int main(void) { report(); }
