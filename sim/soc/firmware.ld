/* Code and constants in the ROM at address 0. The command line says where the RAM is. */
ENTRY(start)
SECTIONS
{
    .text 0 : { KEEP(*(.text.start)) *(.text*) }
    .rodata : { *(.rodata* .srodata*) }
    .bss : { *(.sbss* .bss*) }
}
