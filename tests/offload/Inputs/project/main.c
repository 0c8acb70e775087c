int ran_on_device(void);

int main(void) { return ran_on_device() ? 0 : 1; }
