/* Linked before the user's objects, to mark where their variables begin. */
#pragma GCC visibility push(default)
char bisector_first_data = 1, bisector_first_bss = 0;
#pragma GCC visibility pop
