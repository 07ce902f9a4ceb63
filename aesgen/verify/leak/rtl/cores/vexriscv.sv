// VexRiscv Lite. The memory stands in for the words of its instruction cache: see the edits in vexriscv.toml.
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
  logic request, is_store, answered;
  logic [3:0] lanes;
  wire is_new = request && !answered;

  assign fetch = !cpu.IBusCachedPlugin_cache.io_cpu_fetch_isStuck;
  assign fetch_address = cpu.IBusCachedPlugin_cache.io_cpu_prefetch_pc;
  assign load = is_new && !is_store;
  assign store = is_new && is_store ? lanes : 0;
  assign address[1:0] = 0;
  always_ff @(posedge clk) answered <= is_new && !reset;

  VexRiscv cpu (
      .clk, .reset, .externalResetVector(32'h3000_0080),
      .timerInterrupt(0), .softwareInterrupt(0), .externalInterruptArray(0),
      .iBusWishbone_ACK(0), .iBusWishbone_DAT_MISO(0), .iBusWishbone_ERR(0),
      .dBusWishbone_STB(request), .dBusWishbone_ACK(answered), .dBusWishbone_WE(is_store),
      .dBusWishbone_SEL(lanes), .dBusWishbone_ADR(address[31:2]), .dBusWishbone_DAT_MOSI(store_word),
      .dBusWishbone_DAT_MISO(load_word), .dBusWishbone_ERR(0)
  );
endmodule
