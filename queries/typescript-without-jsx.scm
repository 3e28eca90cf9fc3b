; Added to typescript.scm for files that cannot hold JSX.

(type_assertion) @special  ; <T>a
