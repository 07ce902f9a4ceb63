/* Assembly has pages of its own, which the emulator maps execute-only. Sections whose names start
   with .harness are not the library's, and do not count towards its size. */
SECTIONS
{
    . = DEFINED(harness_base) ? harness_base : 0x10000;
    .assembly : { *.S.o(.text .text.*) }
    . = ALIGN(0x1000);
    .harness : { KEEP(*.harness.o(.text .text.* .rodata .rodata.* .srodata .srodata.*)) }
    .text : { *(.text .text.*) }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    . = ALIGN(0x10000);
    .harness_data : { *.harness.o(.data .data.* .sdata .sdata.* .bss .bss.* .sbss .sbss.*) }
    .data : { *(.data .data.* .sdata .sdata.*) }
    .bss : { *(.bss .bss.* .sbss .sbss.* COMMON) }
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame* .note.*) }
}
