// The library that calls.s calls. Each function is one `ret`.
void far(void) {}
void distant(void) {}
