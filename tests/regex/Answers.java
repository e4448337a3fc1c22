// Answers the cases of regex_cases.py with java.util.regex. A line in holds a pattern, a replacement
// and subjects. A line out holds what they give, or ! and an error. Texts are in Base64.
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

public class Answers {
    static String decode(String field) {
        return new String(Base64.getDecoder().decode(field), StandardCharsets.UTF_8);
    }

    static String encode(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(StandardCharsets.UTF_8));
    }

    static String answer(String[] fields) {
        StringJoiner answers = new StringJoiner(",");
        try {
            Pattern pattern = Pattern.compile(decode(fields[0]));
            String replacement = decode(fields[1]);
            for (int i = 2; i < fields.length; i++) {
                String subject = decode(fields[i]);
                String parts = String.join("/", pattern.split(subject, -1));
                answers.add(encode(pattern.matcher(subject).replaceAll(replacement) + "=" + parts));
            }
        } catch (PatternSyntaxException problem) {
            return "!" + problem.getDescription().replaceAll("[^ -~]", "?");
        } catch (RuntimeException problem) {
            return "!" + problem.getClass().getSimpleName();
        }
        return answers.toString();
    }

    public static void main(String[] arguments) {
        new BufferedReader(new InputStreamReader(System.in))
            .lines()
            .forEach(line -> System.out.println(answer(line.split(",", -1))));
    }
}
