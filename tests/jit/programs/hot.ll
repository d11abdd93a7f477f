; Says its pid, waits for a line, spins in hot_loop, and ends at the next line.
declare i32 @getpid()
declare i32 @getchar()
declare i32 @prctl(i32, ...)
declare i64 @write(i32, i32*, i64)

define i64 @hot_loop(i64 %rounds) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %sum = phi i64 [0, %entry], [%rest, %loop]
  %scaled = mul i64 %sum, 31
  %added = add i64 %scaled, %i
  %rest = urem i64 %added, 1000003
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %rounds
  br i1 %done, label %end, label %loop
end:
  ret i64 %rest
}

define i32 @main() {
  ; PR_SET_PTRACER with PR_SET_PTRACER_ANY, for kernels with Yama.
  call i32 (i32, ...) @prctl(i32 1499557217, i64 -1)
  %slot = alloca i32
  %pid = call i32 @getpid()
  store i32 %pid, i32* %slot
  call i64 @write(i32 1, i32* %slot, i64 4)
  call i32 @getchar()
  call i64 @hot_loop(i64 50000000)
  call i32 @getchar()
  ret i32 0
}
