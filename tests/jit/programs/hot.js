function hotLoop(rounds) {
  let sum = 0;
  for (let i = 0; i < rounds; i++) sum = (sum * 31 + i) % 1000003;
  return sum;
}

let total = 0;
for (let call = 0; call < 300; call++) total += hotLoop(100000);
console.log(total);
