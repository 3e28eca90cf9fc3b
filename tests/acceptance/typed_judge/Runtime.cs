// Stands in for Pulumi's runtime, with its conversions and overloads. Every Output is resolved at
// once, and each request is printed as a line of JSON.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.Linq;
using System.Reflection;
using System.Text.Json;
using System.Threading.Tasks;

namespace Pulumi;

public interface IHeld { object? Held { get; } }

public sealed class Output<T> : IHeld
{
    internal readonly T Value;
    internal Output(T value) => Value = value;
    object? IHeld.Held => Value;
    public Output<U> Apply<U>(Func<T, U> then) => new(then(Value));
    public Output<U> Apply<U>(Func<T, Task<U>> then) => new(then(Value).Result);
    public Output<U> Apply<U>(Func<T, Input<U>?> then) => then(Value).ToOutput();
    public Output<U> Apply<U>(Func<T, Output<U>?> then) => then(Value) ?? new(default!);
}

public static class Output
{
    public static Output<T> Create<T>(T value) => new(value);
    public static Output<T> CreateSecret<T>(T value) => new(value);
    public static Output<(A, B)> Tuple<A, B>(Output<A> a, Output<B> b) => new((a.Value, b.Value));
    public static Output<string> Format(FormattableString text) =>
        new(string.Format(text.Format, text.GetArguments().Select(it => it is IHeld held ? held.Held : it).ToArray()));
    public static Output<T> First<T>(this Output<ImmutableArray<T>> list) => new(list.Value[0]);
    public static Output<T> GetAt<T>(this Output<ImmutableArray<T>> list, int index) => new(list.Value[index]);
    public static Output<T> ToOutput<T>(this Input<T>? input) => input?.Inner ?? new(default!);
    public static Output<U> Apply<T, U>(this Input<T>? input, Func<T, U> then) => input.ToOutput().Apply(then);
    public static Output<U> Apply<T, U>(this Input<T>? input, Func<T, Output<U>?> then) => input.ToOutput().Apply(then);
}

public class Input<T> : IHeld
{
    internal Output<T> Inner;
    private protected Input(Output<T> output) => Inner = output ?? throw new ArgumentNullException();
    object? IHeld.Held => Inner.Value;
    public static implicit operator Input<T>(T value) => new(new Output<T>(value));
    public static implicit operator Input<T>(Output<T> value) => new(value);
    public static implicit operator Output<T>(Input<T> input) => input.Inner;
}

public sealed class InputList<T> : Input<ImmutableArray<T>>, IEnumerable
{
    public InputList() : this(ImmutableArray<T>.Empty) { }
    InputList(ImmutableArray<T> items) : base(new Output<ImmutableArray<T>>(items)) { }
    static InputList<T> Of(IEnumerable<T> items) => new(items.ToImmutableArray());
    public void Add(params Input<T>[] items) => Add((InputList<T>)items);
    public void Add(InputList<T> items) => Inner = new(Inner.Value.AddRange(items.Inner.Value));
    IEnumerator IEnumerable.GetEnumerator() => throw new NotSupportedException();
    public static implicit operator InputList<T>(T item) => Of(new[] { item });
    public static implicit operator InputList<T>(Output<T> item) => Of(new[] { item.Value });
    public static implicit operator InputList<T>(Input<T> item) => Of(new[] { item.Inner.Value });
    public static implicit operator InputList<T>(T[] items) => Of(items);
    public static implicit operator InputList<T>(Output<T>[] items) => Of(items.Select(item => item.Value));
    public static implicit operator InputList<T>(Input<T>[] items) => Of(items.Select(item => item.Inner.Value));
    public static implicit operator InputList<T>(List<T> items) => Of(items);
    public static implicit operator InputList<T>(List<Output<T>> items) => items.ToArray();
    public static implicit operator InputList<T>(List<Input<T>> items) => items.ToArray();
    public static implicit operator InputList<T>(ImmutableArray<T> items) => new(items);
    public static implicit operator InputList<T>(Output<T[]> items) => Of(items.Value);
    public static implicit operator InputList<T>(Output<List<T>> items) => Of(items.Value);
    public static implicit operator InputList<T>(Output<IEnumerable<T>> items) => Of(items.Value);
    public static implicit operator InputList<T>(Output<ImmutableArray<T>> items) => new(items.Value);
}

public abstract class ResourceArgs { }

public sealed class Alias { public Input<string>? Type { get; set; } }

public sealed class CustomResourceOptions
{
    public Resource? Parent { get; set; }
    public bool? Protect { get; set; }
    public List<string> IgnoreChanges { get; set; } = new();
    public List<Input<Alias>> Aliases { get; set; } = new();

    public static CustomResourceOptions Merge(CustomResourceOptions? first, CustomResourceOptions second) => new()
    {
        IgnoreChanges = (first?.IgnoreChanges ?? new()).Concat(second.IgnoreChanges).ToList(),
        Aliases = (first?.Aliases ?? new()).Concat(second.Aliases).ToList(),
    };
}

public class Resource { }

public class ComponentResource : Resource { public ComponentResource(string type, string name) { } }

public class Stack : Resource { }

public sealed class OutputAttribute : Attribute { }

public class CustomResource : Resource
{
    readonly Dictionary<string, object?> state;
    public Output<string> Id { get; }

    protected CustomResource(string token, string name, ResourceArgs? args, CustomResourceOptions? options)
    {
        options ??= new();
        (state, Id) = (Deployment.Inputs(args), new(name + "-id"));
        var aliases = options.Aliases.Select(alias => Deployment.Plain(alias.Inner.Value.Type));
        Deployment.Send(token, name, new() { ["inputs"] = state, ["ignoreChanges"] = options.IgnoreChanges, ["aliases"] = aliases });
    }

    protected Output<T> Read<T>(string name) => new(Deployment.Typed<T>(state.GetValueOrDefault(name)));
}

// A key that ends in `Unset` has no value. Any other is its own value, or its length.
public sealed class Config
{
    public string? Get(string key) => key.EndsWith("Unset") ? null : key;
    public int? GetInt32(string key) => Get(key)?.Length;
    public string Require(string key) => key;
    public int RequireInt32(string key) => key.Length;
    public bool RequireBoolean(string key) => true;
    public Output<string> RequireSecret(string key) => new(key);
}

public static class Deployment
{
    public static string Program = "";
    static readonly JsonSerializerOptions Fields = new() { IncludeFields = true, PropertyNameCaseInsensitive = true };

    public static Task<int> RunAsync(Action program) => RunAsync(() => { program(); return new Dictionary<string, object?>(); });
    public static Task<int> RunAsync(Func<Task<IDictionary<string, object?>>> program) => RunAsync(() => program().Result);

    public static Task<int> RunAsync(Func<IDictionary<string, object?>> program)
    {
        foreach (var (name, value) in program())
        {
            Send("export", name, new() { ["value"] = Plain(value) });
        }
        return Task.FromResult(0);
    }

    public static Task<int> RunAsync<T>() where T : Stack, new() => RunAsync(() =>
    {
        var (stack, outputs) = (new T(), typeof(T).GetProperties().Where(it => it.IsDefined(typeof(OutputAttribute))));
        return outputs.ToDictionary(it => it.Name, it => it.GetValue(stack));
    });

    public static T Call<T>(string token, ResourceArgs? args)
    {
        Send(token, "", new() { ["inputs"] = Inputs(args) });
        return Typed<T>(Inputs(args));
    }

    internal static T Typed<T>(object? value) =>
        value == null ? default! : JsonSerializer.Deserialize<T>(JsonSerializer.Serialize(value), Fields)!;

    internal static Dictionary<string, object?> Inputs(object? args) =>
        (args?.GetType().GetFields(BindingFlags.NonPublic | BindingFlags.Instance) ?? new FieldInfo[0])
            .Select(field => (Name: field.Name.TrimStart('_'), Value: Plain(field.GetValue(args))))
            .Where(it => it.Value != null).ToDictionary(it => it.Name, it => it.Value);

    internal static object? Plain(object? value) => value switch
    {
        IHeld held => Plain(held.Held),
        ResourceArgs => Inputs(value),
        _ when value?.GetType().GetProperty("IsDefault")?.GetValue(value) is true => null,
        IEnumerable items and not string => items.Cast<object?>().Select(Plain).ToList(),
        _ => value,
    };

    internal static void Send(string token, string name, Dictionary<string, object?> request)
    {
        (request["program"], request["kind"], request["name"]) = (Program, token.Replace("acme:", "").Replace(':', '.'), name);
        Console.WriteLine(JsonSerializer.Serialize(request));
    }
}
