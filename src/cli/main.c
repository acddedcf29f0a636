#include <stdio.h>

int main(void) {
    puts("rowlift " ROWLIFT_VERSION);
    return 0;
}
