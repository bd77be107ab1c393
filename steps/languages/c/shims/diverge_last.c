/* Linked after the user's objects, to mark where their variables end. */
#pragma GCC visibility push(default)
char bisector_last_data = 1, bisector_last_bss = 0;
#pragma GCC visibility pop
