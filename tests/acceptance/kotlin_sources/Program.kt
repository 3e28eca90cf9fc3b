package program

import com.pulumi.acme.compute.kotlin.*
import com.pulumi.acme.compute.kotlin.inputs.GroupRuleArgs
import com.pulumi.acme.compute.kotlin.inputs.GroupRuleArgsBuilder
import com.pulumi.core.Output
import com.pulumi.kotlin.Context

suspend fun main() {
    for (maybe in listOf("affinity", null)) {
        writes(maybe, Output.of("soft"), maybe?.length)
        reads(Context(), group("read") { args { policies(maybe); zones(maybe?.let { listOf(it) }); size(maybe?.length) } })
    }
    presentReads(Context(), group("set") { args { policies("affinity"); zones("a"); size(3); port("80") } })
    val image = ComputeFunctions.getImage { tag("stable") }
    val named = ComputeFunctions.getImage(tag = "old")
    Context().export("images", Output.of("${image.tag} ${named.tag?.length}"))
}

suspend fun GroupRuleArgsBuilder.limited(count: Int) = maxPerHost(count)

suspend fun set(block: suspend GroupArgsBuilder.() -> Unit) = group("write") { args(block) }

suspend fun writes(maybe: String?, output: Output<String>, count: Int?) {
    set { policies("affinity") }
    set { policies(output) }
    set { policies(null) }
    set { policies(maybe) }
    set { policies(maybe?.trim()) }
    set { policies(value = "affinity") }
    set { policies(value = output) }
    set { policies("a"); policies("b") }
    set { if (maybe != null) policies(maybe) }
    set { maybe?.let { policies(it) } }
    set { policies(if (count == null) null else "counted") }

    val one = listOf("a")
    set { zones("a") }
    set { zones(output) }
    set { zones(listOf("a")) }
    set { zones(values = listOf(output)) }
    set { zones(one) }
    set { zones(*one.toTypedArray()) }
    set { zones(listOfNotNull("a")) }
    set { zones(output.applyValue { listOf(it) }) }

    set { rule { maxPerHost(2) } }
    set { rule { limited(3) } }
    set { rule(GroupRuleArgs(maxPerHost = Output.of(4))) }
    set { disks({ kind("ssd") }) }
    set { network("default") }
    set { size(3); port("80"); ratio("2"); public(true) }
    set { size(count) }
    set { size(output.applyValue { it.length }) }
    set { ports(80) }
    set { ports(80, 443) }
    group("options") { opts { ignoreChanges("network", "rule.maxPerHost") } }
    Context().export("data", Output.of(GroupArgs(policies = output, size = count?.let { Output.of(it) })))
}

fun describe(policy: String?) = "policy $policy"

suspend fun reads(ctx: Context, group: Group) {
    ctx.export("whole", group.policies)
    ctx.export("template", group.policies?.applyValue { "p-$it" })
    ctx.export("plus", group.policies?.applyValue { it + "c" })
    ctx.export("equal", group.policies?.applyValue { it == "affinity" })
    ctx.export("passed", group.policies?.applyValue { describe(it) })
    ctx.export("twice", group.policies?.applyValue { "$it$it" })
    ctx.export("list", group.zones)
    ctx.export("number", group.size)
    group("same") { args { policies(group.policies!!) } }
    group("other") { args { network(group.policies!!) } }
}

fun total(zones: List<String>) = zones.size

fun presentReads(ctx: Context, group: Group) {
    ctx.export("contains", group.policies?.applyValue { it.contains("a") })
    ctx.export("count", group.policies?.applyValue { it.count() })
    ctx.export("empty", group.policies?.applyValue { !it.isEmpty() })
    ctx.export("length", group.policies?.applyValue { it.length })
    ctx.export("upper", group.policies?.applyValue { it.uppercase() + it.length })
    ctx.export("first", group.zones?.applyValue { it.first() })
    ctx.export("size", group.zones?.applyValue { it.size })
    ctx.export("total", group.zones?.applyValue { total(it) })
    ctx.export("joined", group.zones?.applyValue { it.joinToString() + it.size })
    ctx.export("sum", group.size?.applyValue { it + 1 })
    ctx.export("square", group.size?.applyValue { it * it })
    ctx.export("text", group.port?.applyValue { it + "0" })
}
