// Control flow that compilers rarely produce in a kernel this small: nested loops, a rare path that jumps back without
// being a loop, an indirect call, and shader markers.
.text
.globl control
.type control, @function
.p2align 8
control:
  s_mov_b32 m0, (1 << 2) | 2
  s_ttracedata
.Louter:
  s_mov_b32 s5, 0
.Linner:
  v_add_f32 v0, v0, v1
  s_add_u32 s5, s5, 1
  s_cbranch_scc1 .Linner
  s_branch .Lrare
.Lrejoin:
  s_swappc_b64 s[30:31], s[8:9]
  s_cbranch_scc1 .Louter
  s_mov_b32 m0, (2 << 2)
  s_ttracedata
  s_mov_b32 m0, 1
  s_ttracedata
  s_endpgm
.Lrare:
  v_mov_b32 v1, 0x12345678
  s_branch .Lrejoin
.size control, . - control

.globl helper
.type helper, @function
.p2align 8
helper:
  v_mul_f32 v0, v0, v0
  s_setpc_b64 s[30:31]
.size helper, . - helper

.section .sqtt_funcmap, "", @progbits
.ascii "K:control\nU:1:main phase\nP:2:checkpoint@control.S:20\n"
