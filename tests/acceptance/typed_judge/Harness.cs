// Compiles the runtime with an SDK, and then compiles and runs each project on them.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.Loader;
using System.Text.RegularExpressions;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

var platform = ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES")).Split(Path.PathSeparator);
var references = platform.Where(path => Path.GetFileName(path).StartsWith("System"))
    .Select(path => (MetadataReference)MetadataReference.CreateFromFile(path)).ToList();
var image = Compile("Pulumi", args[..2].Select(path => (path, File.ReadAllText(path))), OutputKind.DynamicallyLinkedLibrary);
references.Add(MetadataReference.CreateFromImage(image));
var sdk = AssemblyLoadContext.Default.LoadFromStream(new MemoryStream(image));

foreach (var project in args[2..])
{
    var files = Directory.GetFiles(project, "*.cs", SearchOption.AllDirectories).Select(path => (path, File.ReadAllText(path)));
    var items = Directory.GetFiles(project, "*.csproj").SelectMany(path => Regex.Matches(File.ReadAllText(path), "<Using Include=\"(.*?)\""));
    var usings = ("usings", string.Concat(items.Select(item => $"global using {item.Groups[1]};")));
    sdk.GetType("Pulumi.Deployment").GetField("Program").SetValue(null, project);
    try
    {
        var program = Compile(project, files.Append(usings), OutputKind.ConsoleApplication);
        var main = AssemblyLoadContext.Default.LoadFromStream(new MemoryStream(program)).EntryPoint;
        main.Invoke(null, main.GetParameters().Length == 0 ? null : new object[] { new string[0] });
    }
    catch (Exception error)
    {
        Console.Error.WriteLine($"{project}: {error.GetBaseException().Message}");
        Console.WriteLine($"{{\"program\": \"{project}\", \"kind\": \"error\"}}");
    }
}

// C# 10 is that of .NET 6, which Pulumi's packages are built for.
byte[] Compile(string name, IEnumerable<(string Path, string Text)> files, OutputKind kind)
{
    var version = name == "modern" ? LanguageVersion.Latest : LanguageVersion.CSharp10;
    var trees = files.Select(file => CSharpSyntaxTree.ParseText(file.Text, new CSharpParseOptions(version), file.Path));
    var options = new CSharpCompilationOptions(kind, nullableContextOptions: NullableContextOptions.Enable);
    var stream = new MemoryStream();
    var result = CSharpCompilation.Create(name, trees, references, options).Emit(stream);
    var errors = result.Diagnostics.Where(found => found.Severity == DiagnosticSeverity.Error);
    var lines = errors.Select(error => $"{error}\n{error.Location.SourceTree?.GetText().Lines[error.Location.GetLineSpan().StartLinePosition.Line]}");
    return result.Success ? stream.ToArray() : throw new Exception(string.Join("\n", lines));
}
