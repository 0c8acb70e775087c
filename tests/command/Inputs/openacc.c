int report(void) {
  int sum = 0;
#pragma acc parallel loop reduction(+ : sum)
  for (int index = 0; index < 10; ++index) sum += index;
  return sum;
}

int main(void) { return report() == 45 ? 0 : 1; }
