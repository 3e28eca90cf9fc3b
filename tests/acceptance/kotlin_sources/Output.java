package com.pulumi.core;

import java.util.function.Function;

/** Written in Java as Pulumi's is, so that Kotlin sees the same platform types. */
public final class Output<T> {
    public final T value;

    private Output(T value) {
        this.value = value;
    }

    public static <T> Output<T> of(T value) {
        return new Output<>(value);
    }

    public <U> Output<U> applyValue(Function<T, U> function) {
        return of(function.apply(value));
    }
}
