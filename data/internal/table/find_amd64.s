#include "textflag.h"

// MATCH sets mask to a bit for each of 32 bytes that equals those of Y0 or of Y1.
#define MATCH(offset, mask) \
	VPCMPEQB  offset(SI)(BX*1), Y0, Y2; \
	VPCMPEQB  offset(SI)(BX*1), Y1, Y3; \
	VPOR      Y2, Y3, Y2;               \
	VPMOVMSKB Y2, mask

// PLACE writes the place of the lowest bit of AX, and clears that bit.
#define PLACE(i) \
	TZCNTQ AX, DX;       \
	ADDL   BX, DX;       \
	MOVL   DX, (4*i)(CX); \
	BLSRQ  AX, AX

// func findEitherAVX2(places []int32, text []byte, first, second byte) int
// BX is the place in the text SI, and DI the end of the places found.
TEXT ·findEitherAVX2(SB), NOSPLIT, $0-64
	MOVQ         places_base+0(FP), DI
	MOVQ         text_base+24(FP), SI
	MOVBLZX      first+48(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	MOVBLZX      second+49(FP), AX
	VMOVD        AX, X1
	VPBROADCASTB X1, Y1
	XORQ         BX, BX

next:
	CMPQ BX, text_len+32(FP)
	JGE  done
	MATCH(0, AX)
	MATCH(32, DX)
	SHLQ    $32, DX
	ORQ     DX, AX
	POPCNTQ AX, DX
	MOVQ    DI, CX
	LEAQ    (DI)(DX*4), DI

sixteen:
	PLACE(0); PLACE(1); PLACE(2); PLACE(3); PLACE(4); PLACE(5); PLACE(6); PLACE(7)
	PLACE(8); PLACE(9); PLACE(10); PLACE(11); PLACE(12); PLACE(13); PLACE(14); PLACE(15)
	LEAQ 64(CX), CX
	JNZ  sixteen
	ADDQ $64, BX
	JMP  next

done:
	SUBQ places_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+56(FP)
	VZEROUPPER
	RET
