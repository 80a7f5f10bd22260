// Links in the two trained networks. The build names this folder for the assembler, and keeps this file apart.
asm(R"(
    .pushsection .rodata
    .balign 64
    .globl kNormalNetwork
    .hidden kNormalNetwork
kNormalNetwork:
    .incbin "normal.weights"
    .balign 64
    .globl kMisereNetwork
    .hidden kMisereNetwork
kMisereNetwork:
    .incbin "misere.weights"
    .popsection
)");
