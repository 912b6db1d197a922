namespace warplit {

// Tells the runner which lines of the test print next, and waits until it has taken note.
inline void mark(unsigned first_line, unsigned last_line) {
  static const char *const socket = getenv("WARPLIT_INTERNAL_MARKS");
  static const long descriptor = socket ? atoi(socket) : -1;
  unsigned lines[] = {first_line, last_line};
  if (system_call(Write, descriptor, lines, sizeof lines) > 0)
    system_call(Read, descriptor, lines, 1L);
}

} // namespace warplit
