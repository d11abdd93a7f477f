# The source of cart.dex, which the script beside it assembles.
.class public abstract Lorg/demo/Cart;
.super Ljava/lang/Object;

.field private static count:I
.field private total:I

.method public constructor <init>()V
    .registers 1
    invoke-direct {p0}, Ljava/lang/Object;-><init>()V
    return-void
.end method

.method private static twice(I)I
    .registers 1
    add-int/2addr p0, p0
    return p0
.end method

.method public add(I)V
    .registers 3
    iget v0, p0, Lorg/demo/Cart;->total:I
    add-int/2addr v0, p1
    iput v0, p0, Lorg/demo/Cart;->total:I
    return-void
.end method

.method public abstract pay()V
.end method

.method public total()I
    .registers 2
    iget v0, p0, Lorg/demo/Cart;->total:I
    return v0
.end method
