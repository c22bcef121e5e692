#include "textflag.h"

TEXT bare<>(SB), NOSPLIT|NOFRAME, $0
	RET

// Moves the stack pointer around a call, as the runtime does to read the clock.
TEXT ·lowered(SB), NOSPLIT, $16-0
	MOVD RSP, R20
	SUB  $128, R20, R4
	MOVD R4, RSP
	BL   bare<>(SB)
	MOVD R20, RSP
	RET
