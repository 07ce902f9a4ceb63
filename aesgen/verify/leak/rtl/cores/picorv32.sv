// PicoRV32 has one port for code and data. Its look-ahead signals ask a cycle early, so it never waits.
module aesgen_core (
    input  logic        clk, reset,
    output logic        fetch,
    output logic [31:0] fetch_address,
    input  logic [31:0] fetch_word,
    output logic        load,
    output logic [3:0]  store,
    output logic [31:0] address, store_word,
    input  logic [31:0] load_word
);
  logic is_store;
  logic [3:0] lanes;

  assign {fetch, fetch_address} = 0;
  assign store = is_store ? lanes : 0;

  picorv32 #(.PROGADDR_RESET(32'h3000_0080), .COMPRESSED_ISA(1), .ENABLE_MUL(1), .ENABLE_DIV(1)) cpu (
      .clk, .resetn(!reset), .mem_ready(1), .mem_rdata(load_word),
      .mem_la_read(load), .mem_la_write(is_store), .mem_la_wstrb(lanes),
      .mem_la_addr(address), .mem_la_wdata(store_word),
      .irq(0), .pcpi_wr(0), .pcpi_rd(0), .pcpi_wait(0), .pcpi_ready(0)
  );
endmodule
