title: 'refactor(tax): build the list of rates with a stream'
changed:
  src/main/java/shop/Rates.java: |2
     package shop;

    -import java.util.ArrayList;
     import java.util.List;

     final class Rates {
         static List<Integer> parse(List<String> fields) {
    -        List<Integer> rates = new ArrayList<>();
    -        for (String field : fields) {
    -            rates.add(Integer.parseInt(field.trim()));
    -        }
    -        return rates;
    +        return fields.stream()
    +            .map(String::trim)
    +            .map(Integer::parseInt)
    +            .toList();
         }
     }
unchanged:
  src/main/java/shop/Checkout.java: |
    package shop;

    import java.util.List;

    final class Checkout {
        static int totalRate(List<String> fields, int cityRate) {
            List<Integer> rates = Rates.parse(fields);
            if (cityRate > 0) {
                rates.add(cityRate);
            }
            return rates.stream().mapToInt(Integer::intValue).sum();
        }
    }
defects:
  - at: [.toList(), fields.stream()]
    why: Checkout adds to the list, which Stream.toList makes unmodifiable.
    revealed_by: src/main/java/shop/Checkout.java
look_alikes:
  - at: [Integer::parseInt]
    why: A malformed field threw the same exception before.
