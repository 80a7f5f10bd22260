// Links in the networks and the rewrite rules. The build names this folder for the assembler, and keeps this file
// apart.
asm(R"(
    .macro embed name, file
    .balign 64
    .globl \name
    .hidden \name
\name:
    .incbin "\file"
    .byte 0
    .endm
    .pushsection .rodata
    embed kNormalNetwork, normal.weights
    embed kMisereNetwork, misere.weights
    embed kEitherPlayRules, either_play.rules
    embed kNormalPlayRules, normal_play.rules
    .popsection
)");
