// Stands in for Pulumi's runtime: it prints each request and stack output as a line of JSON.
package com.pulumi.kotlin

import com.pulumi.core.Output

@DslMarker
annotation class PulumiTagMarker

@PulumiTagMarker
open class Properties(vararg given: Pair<String, Any?>) {
    val sent = given.toMap().toMutableMap()

    fun output(name: String) = sent[name] as? Output<*> ?: Output.of(sent[name])
}

class Options : Properties() {
    fun ignoreChanges(vararg values: String) = sent.set("ignoreChanges", values.toList())
}

class Context {
    fun export(name: String, value: Output<*>?) = send("export", name, value)
}

fun send(vararg parts: Any?) = println(json(parts.toList()))

private fun json(value: Any?): String = when (value) {
    is Output<*> -> json(value.value)
    is Properties -> json(value.sent)
    is Map<*, *> -> value.entries.joinToString(",", "{", "}") { "\"${it.key}\":${json(it.value)}" }
    is List<*> -> value.joinToString(",", "[", "]") { json(it) }
    is String -> "\"$value\""
    else -> value.toString()
}
