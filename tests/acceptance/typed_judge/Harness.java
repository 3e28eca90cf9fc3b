// Runs each project's `App.stack` under Pulumi's mocks, and prints what it sends as lines of JSON.
package harness;

import com.google.gson.Gson;
import com.pulumi.Context;
import com.pulumi.core.Output;
import com.pulumi.resources.CustomResourceOptions;
import com.pulumi.test.Mocks;
import com.pulumi.test.PulumiTest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

public class Harness implements Mocks {
    private static String program;

    public static void main(String[] projects) throws Exception {
        for (String project : projects) {
            program = project;
            var stack = Class.forName(project + ".App").getMethod("stack", Context.class);
            var result = PulumiTest.withMocks(new Harness()).runTest(context -> {
                try {
                    stack.invoke(null, context);
                } catch (ReflectiveOperationException error) {
                    throw new RuntimeException(error.getCause());
                }
            });
            result.errors().forEach(error -> send("error", error, Map.of()));
            result.outputs().forEach((name, output) -> {
                var value = new HashMap<String, Object>();
                value.put("value", plain(output));
                send("export", name, value);
            });
            PulumiTest.cleanup();
        }
        System.exit(0);
    }

    public static CustomResourceOptions noted(String token, String name, CustomResourceOptions given) {
        var options = given == null ? CustomResourceOptions.Empty : given;
        var aliases = options.getAliases().stream().map(alias -> plain(PulumiTest.extractValue(alias).getType()));
        send(token, name, Map.of("ignoreChanges", options.getIgnoreChanges(), "aliases", aliases.collect(Collectors.toList())));
        return options;
    }

    public CompletableFuture<ResourceResult> newResourceAsync(ResourceArgs args) {
        if (args.type.startsWith("acme:")) {
            send(args.type, args.name, Map.of("inputs", args.inputs));
        }
        return CompletableFuture.completedFuture(ResourceResult.of(Optional.of(args.name + "-id"), args.inputs));
    }

    public CompletableFuture<Map<String, Object>> callAsync(CallArgs args) {
        send(args.token, "", Map.of("inputs", args.args));
        return CompletableFuture.completedFuture(args.args);
    }

    private static Object plain(Object value) {
        if (value instanceof Output) {
            return plain(PulumiTest.extractValue((Output<?>) value));
        } else if (value instanceof Optional) {
            return plain(((Optional<?>) value).orElse(null));
        } else if (value instanceof List) {
            return ((List<?>) value).stream().map(Harness::plain).collect(Collectors.toList());
        }
        return value;
    }

    private static synchronized void send(String token, String name, Map<String, ?> more) {
        var request = new HashMap<String, Object>(more);
        request.putAll(Map.of("program", program, "kind", token.replace("acme:", "").replace(':', '.'), "name", name));
        System.out.println(new Gson().toJson(request));
    }
}
