import java.util.TreeMap;
import java.util.stream.IntStream;

/** Runs long enough for both compilers, with collections, deoptimisation and null checks by fault. */
public class Compiled {
    static int length(String text) {
        try {
            return text.length();
        } catch (NullPointerException absent) {
            return -1;
        }
    }

    static long work(int seed) {
        TreeMap<Integer, String> map = new TreeMap<>();
        long sum = 0;
        for (int round = 0; round < 400000; round++) {
            seed = seed * 1103515245 + 12345;
            map.put(seed >>> 20, round > 300000 && round % 997 == 0 ? null : "n" + seed);
            sum += length(map.get(seed >>> 20));
        }
        return sum;
    }

    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    public static void main(String[] arguments) {
        System.out.println(IntStream.range(0, 4).parallel().mapToLong(Compiled::work).sum());
        try {
            overflow(0);
        } catch (StackOverflowError expected) {
            System.out.println("overflowed");
        }
    }
}
