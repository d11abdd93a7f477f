public class Hot {
    static long hotLoop(int rounds) {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum = (sum * 31 + i) % 1000003;
        return sum;
    }

    public static void main(String[] arguments) {
        long total = 0;
        for (int call = 0; call < 600; call++) total += hotLoop(100000);
        System.out.println(total);
    }
}
